"""Private. The web server: its gate, routes, widgets and the participants' component.

Uses `jobs` and all that lies below it, but nothing that loads torch, numba or an emulator.
"""
