"""Writes the seeds of each fuzz target: seeds.py FOLDER makes FOLDER/TARGET/N."""

import gzip
import json
import sys
import zlib
from pathlib import Path

import numpy as np
import zstandard

from harness import cloud_files as files
from harness import depth

# The first byte of an input, as fuzz_reader.c reads it.
ALL_ROLES, VALUE, PRESET, LABELLED, FIELDS_LINE, INTRINSICS = 1, 2, 8, 16, 64, 128


def text_seeds(cloud: files.Records) -> list[str]:
    return [
        files.csv(cloud),
        files.csv(files.sample(150)),
        f"{len(cloud)}\r\n" + files.rows(cloud, end="\r\n"),
        "Site 4\n\n" + files.csv(cloud, ";").replace(".", ",") + ";;;\nEnd\n",
        "//X (m)\tY (m)\tZ (m)\trgb\n1\t\t3\t255\nNA\t2\t1e3\t4.2e-39\n",
        '\ufeff"","x","y","z","note"\n"1","1,234.5",−2,+3,"a\n""b"""\n',
        ",0,1,2\n0,1.5,2,3\n",
        "# x y z\nP1 1 2 3 oak tree # remark\n",
    ]


def json_seeds(cloud: files.Records) -> list[str]:
    names = files.names_of(cloud)
    objects = [dict(zip(names, point, strict=True)) for point in cloud.tolist()]
    columns = {name: cloud[name].tolist() for name in names}
    documents = [cloud.tolist(), objects, columns, [names, *cloud.tolist()], [[None, float("nan"), "1"]]]
    return [
        *(json.dumps(document) for document in documents),
        *(json.dumps({"meta": {"a": [True]}, "points": document}) for document in documents),
        json.dumps({"columns": names, "data": cloud.tolist()}),
        "\n".join(map(json.dumps, objects)),
    ]


def all_seeds() -> dict[str, list[bytes]]:
    cloud = files.sample(12)
    table = np.array(cloud.tolist())
    nested = np.zeros(3, [("xyz", ">f8", 3), ("tag", "U2"), ("more", [("intensity", "f2"), ("t", "M8[ns]")])])
    ply_encodings = ("ascii", "binary_little_endian", "binary_big_endian")
    las_kinds = [(1, False, 32633), (5, False, None), (8, False, 4326), (3, True, None), (7, True, None)]
    seeds = {
        "text": [text.encode() for text in text_seeds(cloud)],
        "json": [text.encode() for text in json_seeds(cloud)],
        "pcd": [files.pcd(cloud, encoding) for encoding in ("ascii", "binary", "binary_compressed")],
        "ply": [files.ply(cloud, encoding, lists) for encoding in ply_encodings for lists in (False, True)],
        "npy": [
            files.npy(array) for array in (cloud, nested, table, np.asfortranarray(table.reshape(3, 4, 7)))
        ],
        "las": [files.las(cloud), *(files.las_by_laspy(cloud, *kind) for kind in las_kinds)],
        "pointcloud2": [files.pointcloud2(cloud, *kind) for kind in ((2, "<"), (2, ">", 3, 5), (1, "<", 2))],
    }
    plain = [kinds[0] for kinds in seeds.values()]
    wrapped = [
        wrap(body) for body in plain[:3] for wrap in (gzip.compress, zstandard.compress, zlib.compress)
    ]
    wide = [files.csv(cloud).encode(encoding) for encoding in ("utf-16", "utf-16-be", "utf-32")]
    seeds["wrappings"] = [*plain, *wrapped, *wide, files.form(plain[:3]), files.form(wrapped[:2])]
    layouts = (
        b"xyzir",
        b"x:f32,y:f32,z:f32,intensity:u16,r:u8,g:u8,b:u8",
        b"z:i16@4,_:u8,x:float64@8,y:f16,rgb:f32",
    )
    seeds["raw"] = [layout + b"\n" + files.sample(120).tobytes() for layout in layouts]
    pixels = np.arange(600, dtype="u2").reshape(20, 30)
    seeds["png"] = [depth.png(pixels)]
    seeds["image"] = [depth.message(pixels), depth.message(pixels.astype("f4"), 1, padding=3)]
    labelled = np.zeros((3, 4), [("depth", "u2"), ("label", "u1")], order="F")
    seeds["npy"] += [files.npy(pixels), files.npy(pixels.T), files.npy(labelled)]
    seeds["raw"].append(b"depth:u16,label:u8\n" + pixels.tobytes())
    return seeds


def main() -> None:
    for target, bodies in all_seeds().items():
        folder = Path(sys.argv[1]) / target
        folder.mkdir(parents=True, exist_ok=True)
        choices = [FIELDS_LINE] if target == "raw" else [0, ALL_ROLES | VALUE]
        choices += [PRESET, LABELLED] if target == "wrappings" else []
        if target in ("png", "image", "npy", "raw"):
            choices += [choice | INTRINSICS for choice in choices]
        for number, body in enumerate(bodies):
            for choice in choices:
                (folder / f"{number}-{choice}").write_bytes(bytes([choice, number]) + body)


if __name__ == "__main__":
    main()
