#pragma once

#include "sim/frontend/hugging_face/layers/stack.hpp"

namespace millrace {

// Adds what turns the step's tokens, images or sound into the input of the first layer.
View add_embedding(Stack& stack);

// An encoder and a decoder of text share this table, and so does a tied head.
StoredMatrix word_table(Stack& stack);

}  // namespace millrace
