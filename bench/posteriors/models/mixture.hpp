// A generated mixture as a header.
#include <tercet/model.hpp>

#include "mixture_density.hpp"

TERCET_MODEL(GeneratedMixture, m) {
  Column numbers = m.column("numbers");
  MixtureReader<Column> reader{numbers};
  auto x = m.parameters("x", reader.dim, Flat());

  for (int k = 0; k < reader.edges; ++k) m.exclude_if(reader.beyond_edge(x) > 0);
  auto work = m.array(reader.dim);
  Real sum = reader.log_term(x, work);
  for (int k = 1; k < reader.components; ++k) sum = log_sum_exp(sum, reader.log_term(x, work));
  m.add(sum);
}
