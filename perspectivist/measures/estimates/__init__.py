"""What the panel would say of all the texts, from those that it rated and judges' answers."""
