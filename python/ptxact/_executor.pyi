from collections.abc import Sequence

class Program:
    def __init__(self, code: bytes, chip: str | None, ptxas: str | None, flags: str, cubin: bytes, /) -> None: ...
    def kernels(self) -> dict[str, list[tuple[int, int]]]: ...
    def variable(self, name: str, /) -> tuple[int, int] | None: ...
    def launch(
        self,
        name: str,
        arguments: bytes,
        regions: Sequence[tuple[int, int, bool]],
        views: Sequence[tuple[int, int]],
        grid: Sequence[int],
        block: Sequence[int],
        cluster: Sequence[int] | None,
        shared_bytes: int,
        cooperative: bool,
        choices: tuple[int | None, bool | None, bool | None, str | None],
        /,
    ) -> tuple[bytes, int, bytes]: ...

def tensor_map(
    chip: str,
    element: int,
    address: int,
    sizes: Sequence[int],
    strides: Sequence[int],
    steps: Sequence[int],
    box: Sequence[int],
    swizzle: int,
    fill: int,
    lower_corner: Sequence[int],
    upper_corner: Sequence[int],
    /,
) -> bytes: ...
def take_reports() -> list[tuple[int, bytes]]: ...
def chip_facts(chip: str | None, /) -> tuple[int, int, int]: ...
