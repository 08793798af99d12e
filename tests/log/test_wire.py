import pytest
from google.protobuf.empty_pb2 import Empty
from google.protobuf.unknown_fields import UnknownFieldSet

from turnlog_service.wire import as_field


@pytest.mark.parametrize("number", [1, 15])
@pytest.mark.parametrize("size", [0, 127, 128, 20_000])
def test_protobuf_reads_a_field_as_it_was_given(number, size):
    (field,) = UnknownFieldSet(Empty.FromString(as_field(number, b"x" * size)))
    assert (field.field_number, field.data) == (number, b"x" * size)


@pytest.mark.parametrize("number", [-1, 0, 16, 31, 32])
def test_a_number_whose_key_is_not_one_byte_is_refused(number):
    with pytest.raises(ValueError, match=f"field {number}: its number must be from 1 to 15"):
        as_field(number, b"x")


def test_a_size_past_32_bits_is_refused():
    class Huge(bytes):
        def __len__(self):
            return 2**32

    with pytest.raises(ValueError, match="must fit in 32 bits"):
        as_field(1, Huge())
