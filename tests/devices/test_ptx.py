"""The rewriting of PTX as NVIDIA's driver prints it."""

from hashrig.devices.runtime.ptx import bound_registers, resident_groups


def test_each_kernel_gets_the_bound_after_its_work_group_size():
    kernel = b".entry trim(\n\t.param .u32 n\n)\n.reqntid 512, 1, 1\n%s{\n\tret;\n}\n"
    assert bound_registers(kernel % b"" * 2 + b"\0", 3) == kernel % b".minnctapersm 3\n" * 2 + b"\0"


def test_the_bound_is_for_nvidias_fast_path_alone():
    source = "#define FAST_NVIDIA {}\n#define RESIDENT_GROUPS 2\n"
    assert [resident_groups(source.format(fast)) for fast in (0, 1)] == [0, 2]
    assert resident_groups("#define FAST_NVIDIA 1\n") == 0
