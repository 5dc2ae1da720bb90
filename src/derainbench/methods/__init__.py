"""Method cards, and the way from a card to a network with its weights."""
