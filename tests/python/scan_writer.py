"""JPEG files of several scans, in any order that the format allows, from random coefficients."""

import collections
import itertools
import math
from typing import NamedTuple

import numpy as np
from jpeg_writer import plane_size, segment
from samples import between, pick

LONGEST_END_RUN = 32767


class Scan(NamedTuple):
    components: tuple
    first: int = 0
    last: int = 63
    high_bit: int = 0
    low_bit: int = 0
    restart: int = 0


def random_planes(rng, height, width, factors):
    """For each component, rows by columns of blocks in zigzag order: empty, sparse and full."""
    most_h, most_v = map(max, zip(*factors, strict=True))
    rows, columns = math.ceil(height / 8 / most_v), math.ceil(width / 8 / most_h)
    planes = []
    for h, v in factors:
        shape = (rows * v, columns * h)
        densities = pick(rng, ([0, 0.03, 0.3, 1], [0] * 30 + [0.1], [0.2], [1]))
        given = rng.random((*shape, 64)) < rng.choice(densities, (*shape, 1))
        plane = given * rng.choice([-1, 1], given.shape) * rng.geometric(0.35, given.shape)
        plane[..., 0] = rng.integers(-99, 100, shape)
        planes.append(plane)
    return planes


def _random_groups(rng, factors):
    """The components, shared out among scans whose MCUs are not too large."""
    groups = collections.defaultdict(list)
    for index in range(len(factors)):
        group = groups[between(rng, 0, 1)]
        fits = sum(math.prod(factors[i]) for i in [*group, index]) <= 10
        (group if fits else groups[2 + index]).append(index)
    return [tuple(group) for group in groups.values() if group]


def _random_bands(rng):
    cuts = sorted({1, 64, *rng.integers(2, 64, between(rng, 0, 2)).tolist()})
    return [(first, end - 1) for first, end in itertools.pairwise(cuts)]


def random_script(rng, factors, progressive=True):
    firsts = _random_groups(rng, factors)
    if not progressive:
        scans = [Scan(group) for group in firsts]
    else:
        low_bit = between(rng, 0, 2)
        scans = [Scan(group, 0, 0, 0, low_bit) for group in firsts]
        queues = [
            [
                Scan(group, 0, 0, bit + 1, bit)
                for bit in reversed(range(low_bit))
                for group in _random_groups(rng, factors)
            ]
        ]
        for index in range(len(factors)):
            top = between(rng, 0, 3)
            queues.append(
                [
                    Scan((index,), *band, 0 if bit == top else bit + 1, bit)
                    for bit in reversed(range(top + 1))
                    for band in _random_bands(rng)
                ]
            )
        while queues := [queue for queue in queues if queue]:
            scans.append(pick(rng, queues).pop(0))
    intervals = pick(rng, ([0], [0], [0, 1, 3, 32, 45]))
    return [scan._replace(restart=pick(rng, intervals)) for scan in scans]


def _bits(value, size):
    return format(value if value >= 0 else value + (1 << size) - 1, f"0{size}b")[:size]


class _Interval:
    """The symbols, as (table, symbol), and the plain bits of one restart interval."""

    def __init__(self, scan, progressive):
        self.scan, self.items = scan, []
        self.predictions = collections.Counter()
        self.longest_run = LONGEST_END_RUN if progressive else 1
        self.ended, self.held = 0, ""

    def add_value(self, table, run, value):
        size = abs(value).bit_length()
        self.items += [(table, run << 4 | size), _bits(value, size)]

    def end_run(self):
        if self.ended:
            size = self.ended.bit_length() - 1
            self.items += [(0x10, size << 4), _bits(self.ended - (1 << size), size), self.held]
        self.ended, self.held = 0, ""

    def add_dc(self, component, value):
        value >>= self.scan.low_bit
        if self.scan.high_bit:
            self.items.append(str(value & 1))
        else:
            self.add_value(min(component, 1), 0, value - self.predictions[component])
            self.predictions[component] = value

    def add_ac(self, band):
        sizes = [abs(value) >> self.scan.low_bit for value in band]
        is_new = [size == 1 if self.scan.high_bit else size > 0 for size in sizes]
        run, corrections = 0, ""
        for index, size in enumerate(sizes):
            if not size:
                run += 1
                if run == 16 and any(is_new[index:]):
                    self.end_run()
                    self.items += [(0x10, 0xF0), corrections]
                    run, corrections = 0, ""
            elif is_new[index]:
                self.end_run()
                self.add_value(0x10, run, size if band[index] > 0 else -size)
                self.items.append(corrections)
                run, corrections = 0, ""
            else:
                corrections += str(size & 1)
        if run or corrections:
            self.ended += 1
            self.held += corrections
        if self.ended == self.longest_run:
            self.end_run()


def _mcus(planes, height, width, factors, components):
    if len(components) == 1:
        shape = [math.ceil(side / 8) for side in plane_size(height, width, factors, *components)]
        return [[(components[0], planes[components[0]][at])] for at in np.ndindex(*shape)]
    shape = planes[0].shape[0] // factors[0][1], planes[0].shape[1] // factors[0][0]
    return [
        [
            (index, planes[index][row * factors[index][1] + y, column * factors[index][0] + x])
            for index in components
            for y, x in np.ndindex(*factors[index][::-1])
        ]
        for row, column in np.ndindex(*shape)
    ]


def _random_codes(rng, symbols):
    """A table's segment without its slot, and its codes. Even frequent ones can have 16 bits."""
    least = len(symbols).bit_length()
    lengths = sorted(rng.choice([least, least + 1, 10, 11, 16], len(symbols)).tolist())
    symbols = rng.permutation(sorted(symbols)).tolist()
    codes, used = {}, 0
    for symbol, length in zip(symbols, lengths, strict=True):
        codes[symbol] = _bits(used >> 16 - length, length)
        used += 1 << 16 - length
    return [*(lengths.count(length) for length in range(1, 17)), *symbols], codes


def _scan(rng, mcus, scan, progressive):
    intervals = []
    for start in range(0, len(mcus), scan.restart or len(mcus)):
        interval = _Interval(scan, progressive)
        for component, block in itertools.chain(*mcus[start:][: scan.restart or None]):
            if scan.first == 0:
                interval.add_dc(component, int(block[0]))
            if scan.last:
                interval.add_ac(block[max(scan.first, 1) : scan.last + 1].tolist())
        interval.end_run()
        intervals.append(interval.items)

    used, codes, parts = collections.defaultdict(set), {}, []
    for table, symbol in (item for items in intervals for item in items if type(item) is tuple):
        used[table].add(symbol)
    for table, symbols in used.items():
        body, codes[table] = _random_codes(rng, symbols)
        parts.append(segment(0xC4, [table, *body]))
    members = [byte for index in scan.components for byte in (index + 1, min(index, 1) << 4)]
    band = scan.first, scan.last, scan.high_bit << 4 | scan.low_bit
    parts.append(segment(0xDD, scan.restart.to_bytes(2, "big")))
    parts.append(segment(0xDA, [len(scan.components), *members, *band]))
    for number, items in enumerate(intervals):
        text = "".join(item if type(item) is str else codes[item[0]][item[1]] for item in items)
        text += "1" * (-len(text) % 8)
        data = int(text, 2).to_bytes(len(text) // 8, "big").replace(b"\xff", b"\xff\x00")
        parts.append(bytes([0xFF, 0xD0 + (number - 1) % 8]) + data if number else data)
    return b"".join(parts)


def write_parts(rng, planes, height, width, factors, script):
    """The file's header, each of its scans with their tables, and its end marker."""
    progressive = any(scan.last == 0 for scan in script)
    frame = [8, *height.to_bytes(2, "big"), *width.to_bytes(2, "big"), len(factors)]
    for index, (h, v) in enumerate(factors):
        frame += [index + 1, h << 4 | v, index % 2]
    quantisers = [0, *rng.integers(1, 7, 64).tolist(), 1, *rng.integers(1, 7, 64).tolist()]
    header = segment(0xDB, quantisers) + segment(0xC2 if progressive else 0xC0, frame)
    scans = [
        _scan(rng, _mcus(planes, height, width, factors, scan.components), scan, progressive)
        for scan in script
    ]
    return [b"\xff\xd8" + header, *scans, b"\xff\xd9"]


def random_parts(rng, height, width, factors, script=None):
    planes = random_planes(rng, height, width, factors)
    return write_parts(rng, planes, height, width, factors, script or random_script(rng, factors))
