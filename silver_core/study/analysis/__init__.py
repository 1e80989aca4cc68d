"""Private. From stored answers to tables and findings. Uses `design`, `delivery` and the store.

`export` reads the answers, and `results` analyses them into `rows`, by the statistics of `crossed` and `contrasts`.
`labels`, `sentences`, `tables`, `panels` and `paper` present those rows. `planted` and `power` simulate.
"""
