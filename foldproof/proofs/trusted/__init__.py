"""The checker. The provers around it only suggest; docs/proofs.md lists all that is trusted.

`steps` says what a proof is, and `checker` holds the rules. `arithmetic` decides single steps,
`facts` lists what is cited without proof, and `meaning` turns a network into a formula.
"""
