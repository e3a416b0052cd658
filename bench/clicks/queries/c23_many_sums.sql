SELECT sum(width), sum(width + 1), sum(width + 2), sum(width + 3), sum(width + 4), sum(width + 5), sum(width + 6),
    sum(width + 7), sum(height), sum(height + 1), sum(height + 2), sum(height + 3), sum(height + 4), sum(height + 5),
    sum(load_ms), sum(load_ms * 2), sum(load_ms * 3), sum(load_ms - width), sum(load_ms - height), sum(width - height)
FROM clicks
