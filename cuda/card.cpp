#include "cuda/card.hpp"

#include "host/base/device.hpp"

namespace tercet {
namespace {

std::size_t turn_at_cards = 0;

}  // namespace

void take_turn_at_cards(std::size_t turn) { turn_at_cards = turn; }

Card own_card() {
  const CudaInventory inventory = find_cards();
  if (inventory.cards.empty()) throw DeviceError(inventory.why_none);
  return inventory.cards[turn_at_cards % inventory.cards.size()];
}

}  // namespace tercet
