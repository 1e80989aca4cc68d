"""The Run page's views."""

from silver_core.web.run_views import (
    explanations,
    export,
    features,
    overview,
    replay,
    shapley,
    sizes,
    surrogates,
    what_if,
)

VIEWS = {
    "Overview": overview.show,
    "Explanations": explanations.show,
    "Shapley values": shapley.show,
    "Surrogates": surrogates.show,
    "What if": what_if.show,
    "Tree size": sizes.show,
    "Features": features.show,
    "Replay": replay.show,
    "Export": export.show,
}
