package peer

const UnlistedAtOnce, KeyFetchesAtOnce = unlistedAtOnce, keyFetchesAtOnce
