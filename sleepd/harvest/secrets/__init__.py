"""What secrets look like. `redact` applies all of it."""

from sleepd.harvest.secrets import blocks, passwords, tokens

FAMILIES = (*blocks.FAMILIES, *tokens.FAMILIES, *passwords.FAMILIES)
