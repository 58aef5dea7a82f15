from hypothesis import given
from hypothesis import strategies as st

from noctule_fw.link import protocol
from noctule_fw.link.frames import MAX_LINE_BYTES, FrameReader, encode, encoded_length
from noctule_fw.link.signing import SIGNATURE_BYTES

LONGEST = protocol.HEAD_BYTES + protocol.MAX_PAYLOAD_BYTES + SIGNATURE_BYTES
bodies = st.binary(min_size=1, max_size=LONGEST)


@given(bodies)
def test_a_frame_is_one_short_printable_line(body):
    line = encode(body)
    assert len(line) == encoded_length(len(body)) <= MAX_LINE_BYTES
    assert line[:-1].decode("ascii").isprintable() and line.endswith(b"\n")


def test_the_longest_frame_fits():
    assert FrameReader().feed(encode(bytes(LONGEST)).replace(b"\n", b"\r\n")) == [bytes(LONGEST)]


@given(st.lists(st.tuples(st.binary(max_size=300), bodies), max_size=5), st.integers(1, 70))
def test_frames_are_found_in_any_noise_however_it_arrives(parts, step):
    stream, reader = b"".join(noise + encode(body) for noise, body in parts), FrameReader()
    found = [body for at in range(0, len(stream), step) for body in reader.feed(stream[at : at + step])]
    assert found == [body for _, body in parts]


@given(bodies, st.integers(0, 10_000), st.integers(0, 255))
def test_a_damaged_frame_is_dropped_or_whole(body, at, byte):
    line = bytearray(encode(body))
    line[at % len(line)] = byte
    assert FrameReader().feed(bytes(line)) in ([], [body])


def test_what_is_skipped_is_counted_and_takes_no_memory():
    reader = FrameReader()
    junk = b"MicroPython v1.25.0\r\n\r\n" + encode(b"half a frame")[:9] + b"\n" + b"$" + b"x" * 100_000
    assert reader.feed(junk) == [] and len(reader._rest) <= MAX_LINE_BYTES + 1
    assert reader.feed(b"\n" + encode(b"good")) == [b"good"]
    assert reader.skipped == 3
