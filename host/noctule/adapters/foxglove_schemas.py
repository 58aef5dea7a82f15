"""The Foxglove message types that a log uses, as JSON Schema. Foxglove knows them by their names and fields."""

from typing import Any

JsonSchema = dict[str, Any]

NUMBER, INTEGER, TEXT, FLAG = ({"type": name} for name in ("number", "integer", "string", "boolean"))
LINE_STRIP, LINE_LIST = 0, 2
UINT8 = 1


def _record(title: str, **fields: JsonSchema) -> JsonSchema:
    return {"title": title, "type": "object", "properties": fields, "required": list(fields)}


def _list(items: JsonSchema) -> JsonSchema:
    return {"type": "array", "items": items}


_TIME, _DURATION = (_record(title, sec=INTEGER, nsec=INTEGER) for title in ("time", "duration"))
_VECTOR, _POINT = (_record(f"foxglove.{name}", x=NUMBER, y=NUMBER, z=NUMBER) for name in ("Vector3", "Point3"))
_ROTATION = _record("foxglove.Quaternion", x=NUMBER, y=NUMBER, z=NUMBER, w=NUMBER)
_POSE = _record("foxglove.Pose", position=_VECTOR, orientation=_ROTATION)
_COLOUR = _record("foxglove.Color", r=NUMBER, g=NUMBER, b=NUMBER, a=NUMBER)
_LINE = _record(
    "foxglove.LinePrimitive",
    type=INTEGER,
    pose=_POSE,
    thickness=NUMBER,
    scale_invariant=FLAG,
    points=_list(_POINT),
    color=_COLOUR,
    colors=_list(_COLOUR),
    indices=_list(INTEGER),
)
_LABEL = _record(
    "foxglove.TextPrimitive",
    pose=_POSE,
    billboard=FLAG,
    font_size=NUMBER,
    scale_invariant=FLAG,
    color=_COLOUR,
    text=TEXT,
)
_ALWAYS_EMPTY = _list({"type": "object", "properties": {}})
UNUSED_IN_AN_ENTITY = ("metadata", "arrows", "cubes", "spheres", "cylinders", "triangles", "models")
_ENTITY = _record(
    "foxglove.SceneEntity",
    timestamp=_TIME,
    frame_id=TEXT,
    id=TEXT,
    lifetime=_DURATION,
    frame_locked=FLAG,
    lines=_list(_LINE),
    texts=_list(_LABEL),
    **dict.fromkeys(UNUSED_IN_AN_ENTITY, _ALWAYS_EMPTY),
)

SCENE = _record("foxglove.SceneUpdate", deletions=_ALWAYS_EMPTY, entities=_list(_ENTITY))
POSE_IN_FRAME = _record("foxglove.PoseInFrame", timestamp=_TIME, frame_id=TEXT, pose=_POSE)
TRANSFORM = _record(
    "foxglove.FrameTransform",
    timestamp=_TIME,
    parent_frame_id=TEXT,
    child_frame_id=TEXT,
    translation=_VECTOR,
    rotation=_ROTATION,
)
TRANSFORMS = _record("foxglove.FrameTransforms", transforms=_list(TRANSFORM))
GRID = _record(
    "foxglove.Grid",
    timestamp=_TIME,
    frame_id=TEXT,
    pose=_POSE,
    column_count=INTEGER,
    cell_size=_record("foxglove.Vector2", x=NUMBER, y=NUMBER),
    row_stride=INTEGER,
    cell_stride=INTEGER,
    fields=_list(_record("foxglove.PackedElementField", name=TEXT, offset=INTEGER, type=INTEGER)),
    data=TEXT | {"contentEncoding": "base64"},
)
