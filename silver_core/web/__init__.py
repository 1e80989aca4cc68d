"""Private. The web server: its gate, routes, widgets and the participants' component."""
