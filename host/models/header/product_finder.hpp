// Finds, in one run of a model, the products that a GPU should compute for all points at once.
#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "cuda/large_products.hpp"
#include "host/models/header/data_entry.hpp"
#include "host/models/header/interface.hpp"

namespace tercet {

class ProductFinder {
 public:
  void add_matrix(const DataEntry& matrix);
  void add_run(const double* values, int first_latent, int size);
  // Records one use of a product. The arguments are those of Declarations::product.
  void add_use(ProductKind kind, const double* row, const double* vector, RowPlace place);

  // Returns at most one product for each run, the largest first. `offsets` are those in the model's
  // table.
  std::vector<LargeProduct> found(const std::map<const DataEntry*, i64>& offsets) const;

 private:
  struct Run {
    int first_latent;
    int size;
  };

  struct Use {
    int rows_read = 0;
    bool is_regular = true;
  };

  std::vector<const DataEntry*> matrices_;
  std::map<const double*, Run> runs_;
  // By first latent, matrix and kind.
  std::map<std::tuple<int, std::size_t, ProductKind>, Use> uses_;
};

}  // namespace tercet
