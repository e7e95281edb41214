"""Frames from a video, upright, with square pixels, at their real times."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
import av.filter
import numpy as np

from smoke_data.datasets.dates import name_date
from smoke_data.datasets.images import MAX_PIXELS, Picture
from smoke_data.errors import SmokeDataError
from smoke_data.progress import say

VIDEO_SUFFIXES = frozenset(
    ".mp4 .m4v .mov .mkv .webm .avi .mpg .mpeg .ts .mts .m2ts .wmv .asf .flv .3gp .ogv .mxf .h264 .264 .dav".split()  # noqa: SIM905
)
# Containers whose packets say when each frame is shown, so that the frames to decode can be chosen beforehand.
TIMED_CONTAINERS = ("mov", "matroska", "mpegts")
MISSING_SECONDS_TOLERATED = 1.0


@dataclass(frozen=True)
class Frame:
    time: float  # seconds from the video's first frame
    picture: Picture


@dataclass(frozen=True)
class Plan:
    """The first frame's timestamp, the timestamps to keep, and the packets (by position) that those depend on."""

    origin: int
    wanted: set[int]
    packets: set[int]


def read_frames(path: Path, every: float | None = None, on_damage: Callable[[str], None] = say) -> Iterator[Frame]:
    """The first frame in each interval of `every` seconds, or else all frames.

    A damaged video gives its good frames, and then `on_damage` gets a message. No frame at all is an error.
    """
    step = Fraction(str(every)) if every else None
    damage: list[str] = []
    last_interval = -1
    try:
        plan = _plan(path, step) if step else None
        with _open(path) as container:
            stream = container.streams.video[0]
            for time, frame in _timed_frames(stream, plan, damage):
                interval = time // step if step else last_interval + 1
                if interval > last_interval:
                    last_interval = interval
                    yield Frame(round(float(time), 6), _picture(frame, stream))
    except av.FFmpegError as error:
        damage.append(error.strerror or "it cannot be decoded")
    if last_interval < 0:
        cause = damage[0] if damage else "it has no frames"
        raise SmokeDataError(f"{path} is not a readable video ({cause}). Replace or remove it.")
    if damage:
        on_damage(f"{path} is damaged ({damage[0]}). Only its good frames were read.")


def recording_date(path: Path) -> str | None:
    """When the recording began, from the file's name or else its tags."""
    with _open(path) as container:
        is_download = "Google" in container.streams.video[0].metadata.get("handler_name", "")  # dated by the upload
        tagged = None if is_download else name_date(container.metadata.get("creation_time", ""))
    return name_date(path.name) or (tagged if tagged and tagged > "1990" else None)


def _open(path: Path) -> av.container.InputContainer:
    try:
        # A playlist under a video's name must not reach the network.
        container = av.open(str(path.absolute()), options={"protocol_whitelist": "file"}, metadata_errors="replace")
    except av.FFmpegError as error:
        raise SmokeDataError(f"{path} is not a readable video ({error.strerror}). Replace or remove it.") from error
    streams = container.streams.video
    if not streams or streams[0].codec_context is None or streams[0].width * streams[0].height > MAX_PIXELS:
        container.close()
        raise SmokeDataError(f"{path} has no video track that can be decoded. Replace or remove it.")
    return container


def _plan(path: Path, step: Fraction) -> Plan | None:
    """Reading packets costs almost nothing next to decoding them. None where their timestamps cannot be trusted."""
    with _open(path) as container:
        stream = container.streams.video[0]
        if not container.format.name.startswith(TIMED_CONTAINERS) or stream.time_base is None:
            return None
        try:
            packets = [(p.pts, p.is_keyframe, p.is_discard) for p in container.demux(stream) if p.size]
        except av.FFmpegError:
            return None
        ticks = step / stream.time_base
    shown: dict[int, tuple[int, int]] = {}  # each timestamp's first and last packet
    keys: list[tuple[int, int]] = []
    for position, (pts, is_key, is_hidden) in enumerate(packets):
        if pts is None or pts in shown or (is_key and keys and pts < keys[-1][1]):
            return None
        if is_key:
            keys.append((position, pts))
        # A frame that is stored after a keyframe but shown before it needs the keyframe before that.
        starts = [start for start, key_pts in keys[-2:] if key_pts <= pts]
        if starts and not is_hidden:
            shown[pts] = starts[-1], position
    if not shown:
        return None
    origin = min(shown)
    wanted = set({(pts - origin) // ticks: pts for pts in sorted(shown, reverse=True)}.values())
    ends = dict(sorted(shown[pts] for pts in wanted))
    return Plan(origin, wanted, {position for start, end in ends.items() for position in range(start, end + 1)})


def _timed_frames(
    stream: av.VideoStream, plan: Plan | None, damage: list[str]
) -> Iterator[tuple[Fraction, av.VideoFrame]]:
    period, unit = 1 / (stream.guessed_rate or stream.average_rate or Fraction(25)), stream.time_base or Fraction(1)
    origin, time = plan.origin * unit if plan else None, -period
    for frame in _good_frames(stream, plan, damage):
        stamp = frame.dts if stream.container.format.name == "avi" else frame.pts  # AVI stores no showing times.
        if plan and not damage and stamp not in plan.wanted:
            continue
        if stamp is not None and (origin is None or stamp * unit - origin <= time):
            origin = stamp * unit - time - period  # the first frame, or a clock that jumped back
        time = time + period if stamp is None or origin is None else stamp * unit - origin
        yield time, frame


def _good_frames(stream: av.VideoStream, plan: Plan | None, damage: list[str]) -> Iterator[av.VideoFrame]:
    """After an error, frames are smeared until the next keyframe."""
    decoder = stream.codec_context
    decoder.options = {"err_detect": "explode"}  # Report damage instead of painting over it.
    decoder.thread_type = "AUTO"
    is_sound = True
    for packet in _packets(stream, plan, damage):
        try:
            frames = decoder.decode(packet)
        except av.FFmpegError:
            damage.append("some frames cannot be decoded")
            frames, is_sound = [], False
        for frame in frames:
            if frame.is_corrupt:
                damage.append("some frames cannot be decoded")
            is_sound = (is_sound or frame.key_frame) and not frame.is_corrupt
            if is_sound:
                yield frame
        if packet is None:
            decoder.flush_buffers()


def _packets(stream: av.VideoStream, plan: Plan | None, damage: list[str]) -> Iterator[av.Packet | None]:
    """The packets to decode, with None after each unbroken run. Once there is damage, the plan no longer holds."""
    container = stream.container
    assert isinstance(container, av.container.InputContainer)
    is_running, end = False, 0
    try:
        for position, packet in enumerate(packet for packet in container.demux(stream) if packet.size):
            end = max(end, (packet.pts or packet.dts or 0) + (packet.duration or 0))
            if plan and not damage and position not in plan.packets:
                if is_running:
                    yield None
                is_running = False
            elif is_running or packet.is_keyframe or (position == 0 and not plan and not stream.frames):
                may_skip = plan and not damage and packet.pts not in plan.wanted and stream.name in ("h264", "hevc")
                stream.codec_context.skip_frame = "NONREF" if may_skip else "DEFAULT"
                is_running = True
                yield packet
    except av.FFmpegError as error:
        damage.append(error.strerror or "it cannot be read to its end")
    if is_running:
        yield None
    if _stated_end(stream) - end * (stream.time_base or 0) > MISSING_SECONDS_TOLERATED:
        damage.append("it ends early")


def _stated_end(stream: av.VideoStream) -> float:
    if stream.container.format.name == "avi":
        return float(stream.frames * (stream.time_base or 0))
    if stream.duration and stream.time_base:
        return float(((stream.start_time or 0) + stream.duration) * stream.time_base)
    is_alone = len(stream.container.streams) == 1  # A sound track may run on after the pictures.
    return (getattr(stream.container, "duration", None) or 0) / av.time_base if is_alone else 0


def _picture(frame: av.VideoFrame, stream: av.VideoStream) -> Picture:
    aspect = stream.sample_aspect_ratio or 1
    width, height = round(frame.width * max(aspect, 1)), round(frame.height / min(aspect, 1))
    quarter_turns = round(frame.rotation / 90)
    if width * height > MAX_PIXELS:
        width, height = frame.width, frame.height
    if frame.interlaced_frame:
        frame = _one_field(frame)
    picture = frame.to_ndarray(format="rgb24", width=width, height=height)
    return np.ascontiguousarray(np.rot90(picture, quarter_turns), np.uint8)


def _one_field(frame: av.VideoFrame) -> av.VideoFrame:
    """The two fields of an interlaced frame show two moments. Keep one."""
    graph = av.filter.Graph()
    source = graph.add_buffer(width=frame.width, height=frame.height, format=frame.format, time_base=Fraction(1))
    graph.link_nodes(source, graph.add("field"), graph.add("buffersink")).configure()
    graph.vpush(frame)
    return graph.vpull()
