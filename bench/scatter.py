"""The default layers of the default grid, as a PyTorch user would compute them."""

import torch

SIDE, CELLS_PER_UNIT = 600, 10


def scatter(points: torch.Tensor) -> dict[str, torch.Tensor]:
    places = torch.floor(points[:, :2].double() * CELLS_PER_UNIT).long() + SIDE // 2
    kept = torch.nonzero(((places >= 0) & (places < SIDE)).all(dim=1)).squeeze(1)
    cells, heights = (places[:, 1] * SIDE + places[:, 0])[kept], points[:, 2][kept]

    def total(values: torch.Tensor) -> torch.Tensor:
        return points.new_zeros(SIDE * SIDE).scatter_add_(0, cells, values)

    def extreme(which: str) -> torch.Tensor:
        empty = points.new_full((SIDE * SIDE,), float("nan"))
        return empty.scatter_reduce_(0, cells, heights, which, include_self=False)

    count = total(torch.ones_like(heights))
    mean = total(heights) / count
    variance = total((heights - mean[cells]).square()) / count
    return {
        "count": count,
        "min": extreme("amin"),
        "max": extreme("amax"),
        "mean": mean,
        "variance": variance,
    }
