"""Every route beside Streamlit's own."""

from anyio import CapacityLimiter
from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.routing import Route

from silver_core.web import participant_routes as participant
from silver_core.web import researcher_routes as researcher
from silver_core.web.endpoints import endpoint
from silver_core.web.gate import Gate, sign_in, sign_out
from silver_core.web.participant_page import take_part

# Streamlit sends its scripts uncompressed, and the one for plots alone is nearly 5 MB.
MIDDLEWARE = [Middleware(Gate), Middleware(GZipMiddleware, minimum_size=100_000, compresslevel=1)]
# A few writers share a wait for the disk. Many would spend a crowd's time on passing the interpreter round.
WRITERS = CapacityLimiter(3)
ROUTES = [
    Route("/signin", sign_in),
    Route("/signout", sign_out),
    Route("/join/{study}", participant.join),
    Route("/take-part", take_part),
    Route("/api/{study}/step", endpoint(participant.step)),
    Route("/api/{study}/clip/{side}", endpoint(participant.clip)),
    Route("/api/{study}/media/{slot}", endpoint(participant.media)),
    Route("/api/{study}/seen", endpoint(participant.seen, WRITERS), methods=["POST"]),
    Route("/api/{study}/consent", endpoint(participant.consent, WRITERS), methods=["POST"]),
    Route("/api/{study}/answer", endpoint(participant.answer, WRITERS), methods=["POST"]),
    Route("/api/{study}/withdraw", endpoint(participant.withdraw), methods=["POST"]),
    Route("/research/{study}/{table}.csv", endpoint(researcher.csv_file)),
    Route("/research/{study}/study.xlsx", endpoint(researcher.workbook)),
    Route("/research/{study}/preview", endpoint(researcher.preview), methods=["POST"]),
    Route("/research/{study}/clip/{side}", endpoint(researcher.preview_clip), methods=["POST"]),
    Route("/research/{study}/media/{slot}", endpoint(researcher.preview_media), methods=["POST"]),
]
