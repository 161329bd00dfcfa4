"""Tables of designs at equal certified error: the paper's, the field's, ours and a user's own.

`table` reads the request into a grid of `task`s. `known` and `entrants` give the designs for each,
`search` finds the smallest network of a claim, and `layout`, `notes` and `plots` show the rows.
"""
