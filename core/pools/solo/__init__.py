"""Solo mining on a node, through getblocktemplate."""
