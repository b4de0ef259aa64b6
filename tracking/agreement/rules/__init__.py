"""A reader made of rules. Its findings are input to the learned reader, which may overrule them."""
