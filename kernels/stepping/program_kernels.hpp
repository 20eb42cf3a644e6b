// The kernels of a user's model that serve every sampler. They are compiled at run time.
//
// A thread's memory is local, so their Shape gives, besides what AnyShape has:
//   latents, coefficients, products   exactly;
//   cells, stores, tape_nodes         as many as the model needs, or more.
#pragma once

#include "kernels/model/kernel.hpp"
#include "kernels/model/recording.hpp"
#include "kernels/stepping/program_call.hpp"

namespace tercet::model {

template <class Real, class Shape>
struct CellMemory {
  double words[Replay<Real>::bytes_for(Shape::cells, Shape::stores) / sizeof(double) + 1];
};

// It hands a run of latents the product that has been computed with it.
template <class Real, class Shape>
class ProductEvaluation : public Evaluation<Real, Shape> {
 public:
  TERCET_HD ProductEvaluation(const ProgramCall& call, int point, Share share,
                              const double* latents, double* gradient, void* cells,
                              Tape<double>* tape)
      : Evaluation<Real, Shape>(call.program.layout, share, latents, gradient, cells, tape) {
    for (int k = 0; k < Shape::products; ++k) {
      const KnownProduct& product = call.products[k];
      if (product.entries == nullptr) continue;
      runs_[k] = latents + product.first_latent;
      known_[k] = product.at(point);
    }
  }

  template <class Draw>
  TERCET_HD Stored<Real> latents(Name name, int size, const Draw& draw) {
    Stored<Real> run = Evaluation<Real, Shape>::latents(name, size, draw);
    for (int k = 0; k < Shape::products; ++k) {
      if (run.values == runs_[k]) run.product = known_ + k;
    }
    return run;
  }

 private:
  static constexpr int capacity = Shape::products > 0 ? Shape::products : 1;

  const double* runs_[capacity] = {};
  KnownProduct known_[capacity] = {};
};

// The model at one point of a call, as EvaluateShards asks.
template <class Program, class Shape>
struct PointModel : KernelBase<Program, Shape::latents, Shape::coefficients> {
  using Base = KernelBase<Program, Shape::latents, Shape::coefficients>;

  const ProgramCall* call;
  int point;

  TERCET_HD static constexpr int linear_count() { return Shape::coefficients; }

  TERCET_HD double log_like(const double* parameters, Share share) const {
    return run<PlainReal>(parameters, nullptr, share, nullptr);
  }

  // A tape that overflows makes the value NaN, which stops the run.
  TERCET_HD double log_like(const double* parameters, double* gradient, Share share) const {
    if constexpr (Shape::latents - Shape::coefficients <= most_forward_parameters) {
      return run<typename Base::template Dual<double>>(parameters, gradient, share, nullptr);
    } else {
      double memory[Tape<double>::bytes_for(Shape::tape_nodes) / sizeof(double)];
      Tape<double> tape(memory, Shape::tape_nodes, Shape::latents);
      return run<Number<double, Reverse<double>>>(parameters, gradient, share, &tape);
    }
  }

  TERCET_HD void linear_system(const double* parameters,
                               LinearSystem<double, Shape::coefficients>& system) const {
    CellMemory<PlainReal, Shape> cells;
    this->collapse(parameters, cells.words, system);
  }

 private:
  template <class Real>
  TERCET_HD double run(const double* parameters, double* gradient, Share share,
                       Tape<double>* tape) const {
    CellMemory<Real, Shape> cells;
    ProductEvaluation<Real, Shape> pass(*call, point, share, parameters, gradient, cells.words,
                                        tape);
    return run_pass<Program>(pass);
  }
};

template <class Program, class Shape, Need need>
struct EvaluateProgram : ProgramCall {
  TERCET_HD void operator()(i64 index) const {
    using Model = PointModel<Program, Shape>;
    const Model model = {{program.layout}, this, static_cast<int>(index % call.points)};
    EvaluateShards<Model, need>{{model, program.priors}, call}(index);
  }
};

template <class Program, class Shape>
struct FillOutputs : ProgramOutputCall {
  TERCET_HD void operator()(i64 index) const {
    const i64 draw = first + index;
    double latents[Shape::latents];
    TERCET_UNROLL_SIZED
    for (int i = 0, column = 0; i < Shape::latents; ++i) {
      const Prior& prior = program.priors[i];
      latents[i] =
          prior.is_free() ? call.free_parameters[column++ * call.draws + draw] : prior.center;
    }
    CellMemory<PlainReal, Shape> cells;
    record_outputs<Program>(program.layout, latents, cells.words, call.outputs + draw, call.draws,
                            nullptr);
  }
};

}  // namespace tercet::model
