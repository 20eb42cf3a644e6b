# The manual as a site. scripts/docs builds it.
site_name: Tercet
site_dir: build/site
use_directory_urls: false  # So that the site also opens from the disk, without a server.
strict: true
hooks: [docs/hooks.py]
exclude_docs: |
  hooks.py
  requirements.txt
  __pycache__/
not_in_nav: /source/
watch: [README.md, python/tercet]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      # GitHub's anchors, so that a link that is checked here works there too.
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            allow_inspection: false  # Reads the source, so the package need not be built.
            filters: ["!^_"]
            members_order: source
            separate_signature: true
            show_root_heading: true
            show_source: false
            docstring_section_style: list

nav:
  - Tercet: index.md
  - Getting started:
      - getting-started/install.md
      - getting-started/tutorial.md
      - getting-started/coming-from.md
  - Guides:
      - guides/python.md
      - guides/tracing.md
      - guides/own-models.md
      - guides/numerics.md
      - guides/models.md
      - guides/linear.md
      - guides/choosing-a-sampler.md
      - guides/figures.md
      - guides/tables.md
      - guides/comparing-models.md
      - guides/predictions.md
      - guides/long-runs.md
      - guides/merging.md
      - guides/many-data-sets.md
      - guides/mpi.md
      - guides/gpu.md
  - Worked examples:
      - guides/dark-energy.md
      - guides/counting-planets.md
      - guides/hierarchical-regression.md
  - Reference:
      - reference/glossary.md
      - reference/commands.md
      - reference/python-api.md
      - reference/priors.md
      - reference/distributions.md
      - reference/data-files.md
      - reference/limits.md
      - reference/verdict.md
      - reference/results.md
      - reference/diagnostics.md
      - reference/function-checks.md
      - reference/samplers.md
      - reference/calibration.md
      - reference/performance.md
  - Internals:
      - internals/architecture.md
      - internals/graph.md
      - internals/development.md
      - internals/adding-a-sampler.md
      - internals/adding-a-model.md
      - internals/adding-a-diagnostic.md
      - internals/checkpoint-format.md
      - internals/gpu-statistics.md
