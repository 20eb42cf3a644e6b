# Runs JAGS or NIMBLE, one chain on each core, and writes the draws and times as JSON.
# Usage: Rscript sample.R JOB.json RESULT.json
paths <- commandArgs(trailingOnly = TRUE)
job <- jsonlite::fromJSON(paths[1])
seconds <- function(code) system.time(code, gcFirst = FALSE)[["elapsed"]]
compile <- 0

if (job$peer == "jags") {
  rjags::load.module("glm", quiet = TRUE)
  version <- as.character(rjags::jags.version())
  chain <- function(seed) {
    start <- c(job$start, .RNG.name = "base::Mersenne-Twister", .RNG.seed = seed)
    model <- rjags::jags.model(job$model, job$data, start, n.adapt = 0, quiet = TRUE)
    time <- seconds({
      rjags::adapt(model, job$warmup, end.adaptation = TRUE, progress.bar = "none")
      draws <- rjags::coda.samples(model, job$monitors, job$draws, progress.bar = "none")
    })
    list(seconds = time, draws = as.data.frame(as.matrix(draws)))
  }
} else {
  library(nimble)
  version <- as.character(packageVersion("nimble"))
  compile <- seconds({
    code <- str2lang(sub("model", "", paste(readLines(job$model), collapse = "\n")))
    observed <- names(job$data) %in% c("z", "rss")
    model <- nimbleModel(code, job$data[!observed], job$data[observed], job$start)
    mcmc <- compileNimble(model, buildMCMC(model, monitors = job$monitors))[[2]]
  })
  chain <- function(seed) {
    set.seed(seed)
    time <- seconds(mcmc$run(job$warmup + job$draws, nburnin = job$warmup, progressBar = FALSE))
    list(seconds = time, draws = as.data.frame(as.matrix(mcmc$mvSamples)))
  }
}

chains <- parallel::mclapply(job$seed + seq_len(job$cores), chain, mc.cores = job$cores)
jsonlite::write_json(list(version = version, compile = compile, chains = chains), paths[2],
                     dataframe = "columns", auto_unbox = TRUE, digits = NA)
