# A patch for a SyncTarget. A time in the past drains it now.
spec:
  evictAfter: "2000-01-01T00:00:00Z"
