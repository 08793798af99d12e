"""The pure core: state, decisions, and the contract that an initiative system fulfils."""
