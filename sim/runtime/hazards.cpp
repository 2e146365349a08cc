#include "sim/runtime/hazards.hpp"

#include <algorithm>
#include <array>
#include <compare>
#include <utility>

#include "models/kit/base/random.hpp"

namespace millrace {

// Bounds a set of views as View::may_overlap() compares them: by their addresses and, if all are of
// one tensor in one layout, along each of its axes.
class ViewBounds {
 public:
  explicit ViewBounds(const View& view)
      : tensor_(&view.tensor()), layout_(view.layout().get()), rank_(view.axes().size()) {
    const AddressRange span = view.span();
    addresses_ = {span.begin.value(), span.end().value() - 1};
    for (std::size_t i = 0; i < rank_; ++i) {
      axes_[i] = {view.axes()[i].begin, view.axes()[i].last()};
    }
  }

  std::uint64_t first_address() const { return addresses_.first; }

  void include(const ViewBounds& other) {
    addresses_.include(other.addresses_);
    rank_ = shared_axes(other);
    for (std::size_t i = 0; i < rank_; ++i) axes_[i].include(other.axes_[i]);
  }

  bool meets(const ViewBounds& other) const {
    if (!addresses_.meets(other.addresses_)) return false;
    for (std::size_t i = shared_axes(other); i-- > 0;) {
      if (!axes_[i].meets(other.axes_[i])) return false;
    }
    return true;
  }

 private:
  struct Interval {
    std::uint64_t first = 0, last = 0;

    void include(Interval other) {
      *this = {std::min(first, other.first), std::max(last, other.last)};
    }
    bool meets(Interval other) const { return first <= other.last && other.first <= last; }
  };

  std::size_t shared_axes(const ViewBounds& other) const {
    return tensor_ == other.tensor_ && layout_ == other.layout_ ? std::min(rank_, other.rank_) : 0;
  }

  Interval addresses_;
  const Tensor* tensor_;
  const Layout* layout_;
  std::size_t rank_;  // It is 0 once the set has views of several tensors.
  std::array<Interval, max_rank> axes_;
};

// A treap of accesses in the order of their first addresses. Each node bounds its whole subtree, so
// a search skips runs of column slices whose addresses interleave with those that it looks for.
class HazardTracker::AccessTree {
 public:
  struct Access {
    std::uint64_t first_address;
    Owner owner;
    const View* view;

    auto operator<=>(const Access&) const = default;
  };

  void insert(const Access& access, const ViewBounds& bounds) {
    insert(root_, std::make_unique<Node>(Node{access, priorities_.next(), bounds, bounds}));
  }
  void erase(const Access& access) { erase(root_, access); }
  // Visits at least those accesses that overlap a view with these bounds.
  void for_each_near(const ViewBounds& bounds, auto visit) { search(root_.get(), bounds, visit); }
  std::uint64_t visited() const { return visited_; }

 private:
  struct Node;
  using Link = std::unique_ptr<Node>;
  struct Node {
    Access access;
    std::uint64_t priority;
    ViewBounds subtree;
    ViewBounds own;
    Link left, right;

    void refit() {
      subtree = own;
      if (left) subtree.include(left->subtree);
      if (right) subtree.include(right->subtree);
    }
  };

  void search(const Node* node, const ViewBounds& bounds, auto& visit) {
    for (; node != nullptr; node = node->right.get()) {
      ++visited_;
      if (!node->subtree.meets(bounds)) return;
      search(node->left.get(), bounds, visit);
      if (node->own.meets(bounds)) visit(node->access);
    }
  }

  static void insert(Link& root, Link node) {
    Link* place = &root;
    while (*place && (*place)->priority > node->priority) {
      (*place)->subtree.include(node->own);
      place = node->access < (*place)->access ? &(*place)->left : &(*place)->right;
    }
    split(std::move(*place), node->access, node->left, node->right);
    node->refit();
    *place = std::move(node);
  }

  // Returns whether the access was there.
  static bool erase(Link& node, const Access& access) {
    if (!node) return false;
    if (access == node->access) {
      node = join(std::move(node->left), std::move(node->right));
      return true;
    }
    if (!erase(access < node->access ? node->left : node->right, access)) return false;
    node->refit();
    return true;
  }

  static void split(Link node, const Access& at, Link& before, Link& after) {
    if (!node) return;
    const bool is_before = node->access < at;
    Link& inner = is_before ? node->right : node->left;
    split(std::exchange(inner, nullptr), at, is_before ? inner : before, is_before ? after : inner);
    node->refit();
    (is_before ? before : after) = std::move(node);
  }

  static Link join(Link before, Link after) {
    if (!before || !after) return before ? std::move(before) : std::move(after);
    if (before->priority > after->priority) {
      before->subtree.include(after->subtree);
      before->right = join(std::move(before->right), std::move(after));
      return before;
    }
    after->subtree.include(before->subtree);
    after->left = join(std::move(before), std::move(after->left));
    return after;
  }

  Link root_;
  Random priorities_{0};
  std::uint64_t visited_ = 0;
};

HazardTracker::HazardTracker()
    : reads_(std::make_unique<AccessTree>()), writes_(std::make_unique<AccessTree>()) {}

HazardTracker::~HazardTracker() = default;

void HazardTracker::find_conflicts(const View& view, bool writes, std::vector<Owner>& found) const {
  const ViewBounds bounds(view);
  const auto note = [&](const AccessTree::Access& access) {
    if (view.may_overlap(*access.view)) found.push_back(access.owner);
  };
  writes_->for_each_near(bounds, note);
  if (writes) reads_->for_each_near(bounds, note);
}

void HazardTracker::add(const View& view, bool writes, Owner owner) {
  const ViewBounds bounds(view);
  // Whatever conflicts with an access that this write covers will wait for this write.
  if (writes) {
    for (AccessTree* tree : {writes_.get(), reads_.get()}) {
      boost::container::small_vector<AccessTree::Access, 8> covered;
      tree->for_each_near(bounds, [&](const AccessTree::Access& access) {
        if (view.covers(*access.view)) covered.push_back(access);
      });
      for (const AccessTree::Access& access : covered) tree->erase(access);
    }
  }
  (writes ? writes_ : reads_)->insert({bounds.first_address(), owner, &view}, bounds);
}

void HazardTracker::remove(const View& view, bool writes, Owner owner) {
  (writes ? writes_ : reads_)->erase({view.span().begin.value(), owner, &view});
}

std::uint64_t HazardTracker::accesses_visited() const {
  return reads_->visited() + writes_->visited();
}

}  // namespace millrace
