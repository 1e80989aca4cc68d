from silver_core.regions.records import stored_regions
from silver_core.schema.cards import readable_cards
from silver_core.server.gate import require_researcher
from silver_core.ui.job_panel import on_demand
from silver_core.ui.region_views import curves, plane
from silver_core.ui.widgets import header, header_with_pick, nothing_yet, view

workspace = require_researcher()
cards = {card.name: card for card in readable_cards(workspace)[0] if card.has_regions}
if not cards:
    header("Regions")
    nothing_yet("No agent has ReLU layers and vector observations. Train one first.", "agents", "Train an agent")
lead = "A ReLU network is linear within each region, so the regions that it crosses measure how complex it is."
card = cards[header_with_pick("Regions", "agent", list(cards), lead)]

chosen, study = view(["Plane", "Over training"]), stored_regions(workspace, card)
if study is None or (chosen == "Plane" and study.view is None and not study.notes):
    about = "Trace this agent's trajectories through each of its checkpoints, and cut a plane into its regions."
    on_demand("Count the regions", about, f"regions {card.name}", ["regions", card.name])
elif chosen == "Plane":
    plane(workspace, card, study)
else:
    curves(workspace, card, [other for other in cards.values() if other.env.id == card.env.id])
