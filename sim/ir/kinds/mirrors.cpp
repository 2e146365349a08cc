#include "sim/ir/kinds/common_fields.hpp"

namespace millrace {
namespace {

std::vector<OpField> mirror_fields() {
  OpField tensor = fields::input(0, "tensor", "");
  tensor.description = "One that has a `mirror`.";
  tensor.read = [](const FieldValue& value, Operation& op) {
    const View& view = op.inputs.emplace_back(value.view());
    if (view.tensor().mirror.empty() || view.elements() != elements_of(view.tensor().shape)) {
      value.node.expected(R"(the whole of a tensor that has a "mirror")");
    }
  };
  return {tensor};
}

std::vector<OpField> fetch_fields() {
  return mirror_fields() +
         std::vector{fields::side("to", &MirrorSide::on_device, "The side that needs it.", true)};
}

std::vector<OpField> written_fields() {
  return mirror_fields() +
         std::vector{fields::side("on", &MirrorSide::on_device,
                                  "The side that now has a current copy.", true),
                     fields::flag("exclusive", &MirrorSide::is_exclusive,
                                  "Whether that is the only one; by default it is.")};
}

}  // namespace

const OpKind ops::prefetch{"prefetch", OpKind::Category::mirror, fetch_fields};
const OpKind ops::fetch{.name = "fetch",
                        .category = OpKind::Category::mirror,
                        .fields = fetch_fields,
                        .fence = OpKind::Fence::wait};
const OpKind ops::written{"written", OpKind::Category::mirror, written_fields};
const OpKind ops::allocate{"allocate", OpKind::Category::mirror, mirror_fields};
const OpKind ops::cache{"cache", OpKind::Category::mirror, mirror_fields};
const OpKind ops::free{"free", OpKind::Category::mirror, mirror_fields};

}  // namespace millrace
