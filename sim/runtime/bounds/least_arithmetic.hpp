#pragma once

#include "sim/ir/task.hpp"
#include "sim/machine/config.hpp"
#include "sim/result/lower_bound.hpp"

namespace millrace {

// The least time that the engines of all cores need for computations, however those are shared out.
// An engine counts for whatever its model can do, since naming it sets its `accepts` rules aside.
class LeastArithmetic {
 public:
  explicit LeastArithmetic(const Config& config);

  struct Load {
    // Engines differ in what they are good at, so the least times of two computations need not add
    // up. The engines' weighted mean of busy time does, and none can end before that.
    double mean_busy_ns = 0;
    double longest_ns = 0;  // One of the computations needs this by itself.

    void add(Load other);
  };
  struct Loads {
    Load macs, vector;

    void add(const Loads& other);
    LowerBound bound() const;
  };

  Loads of(const Task& computation) const;

 private:
  struct Engines {
    const EngineModel* model;
    double count = 0;
    // This is the weight of one of them in the mean, for products and for vector work.
    double mac_share = 0, vector_share = 0;
  };

  Load load_of(const Work& work) const;
  Load load_of_steps(VectorWork work) const;
  Loads of_attention(const Action& attention) const;

  std::vector<Engines> engines_;
  // Some engine that multiplies applies these functions to its results at no cost.
  std::vector<std::string> free_steps_;
};

}  // namespace millrace
