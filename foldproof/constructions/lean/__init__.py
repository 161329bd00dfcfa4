"""The `lean` design: the smallest networks that we can build. docs/paper.md has the proofs."""
