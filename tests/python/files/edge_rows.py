def rows_of(edges):
    """Each edge's two names, and its weight if it has one."""
    weights = [] if edges.weights is None else [edges.weights.tolist()]
    return list(zip(edges.src_names[edges.src], edges.dst_names[edges.dst], *weights, strict=True))
