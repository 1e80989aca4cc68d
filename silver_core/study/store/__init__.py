"""A study's SQLite database, and all of the SQL. It keeps documents as text, and uses no other part."""

from silver_core.study.store.database import StoreError
from silver_core.study.store.queries import DERIVED, Store
from silver_core.study.store.records import Headcount, Participant, Status, StoredAnswer, Value

__all__ = ["DERIVED", "Headcount", "Participant", "Status", "Store", "StoreError", "StoredAnswer", "Value"]
