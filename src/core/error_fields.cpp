#include <rowmill/core/detail/fail.hpp>

namespace rowmill::detail {

phrase field(field_kind kind, std::string_view words, std::string_view name, std::string_view value) {
  error_field one{.kind = kind, .size = words.size()};
  name.copy(one.name_text.data(), one.name_text.size() - 1);
  value.copy(one.value_text.data(), one.value_text.size() - 1);
  return {std::string{words}, {{one}, 1}};
}

phrase option_field(std::string_view name) { return field(field_kind::option, name, name); }
phrase operand_field(std::string_view name) { return field(field_kind::operand, name, name); }

phrase choice_field(std::string_view option, std::string_view choice) {
  return field(field_kind::choice, choice, option, choice);
}

phrase option_with_choice(std::string_view option, std::string_view choice) {
  return compose(option_field(option), " ", choice_field(option, choice));
}

phrase position_field(std::string_view operand, std::int64_t row, std::int64_t column) {
  phrase words =
      field(field_kind::position, join("row ", row, ", column ", column, " (counted from 0)"), operand);
  words.fields.list[0].row = row;
  words.fields.list[0].column = column;
  return words;
}

phrase index_field(std::int64_t index) {
  phrase words = field(field_kind::index, join(index), "");
  words.fields.list[0].row = index;
  return words;
}

}  // namespace rowmill::detail
