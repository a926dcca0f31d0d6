from .connection import LAYOUT, LONGEST_LAG, CrmConnection, SyncState, kinds, new_hook_key
from .link import Link, Outgoing
