# Debug information written out in full, for base types that our compilers do not produce.
# Every variable is the word at rsp, converted to one of those types and back.
	.include "common.inc"

	function main
	push -1
	.cfi_def_cfa_offset 16
	pop rax
	.cfi_def_cfa_offset 8
	ret
	end main

	start

	.section .debug_abbrev
	.byte 1, 0x11, 1		# compile_unit
	.byte 0x03, 0x08, 0x13, 0x0b, 0x11, 0x01, 0x12, 0x01, 0, 0	# name, language, low_pc, high_pc
	.byte 2, 0x24, 0		# base_type
	.byte 0x03, 0x08, 0x3e, 0x0b, 0x0b, 0x0b, 0, 0			# name, encoding, byte_size
	.byte 3, 0x24, 0		# base_type
	.byte 0x03, 0x08, 0x3e, 0x0b, 0x0b, 0x0b, 0x0d, 0x0b, 0, 0	# the same, and bit_size
	.byte 4, 0x2e, 1		# subprogram
	.byte 0x03, 0x08, 0x11, 0x01, 0x12, 0x01, 0, 0			# name, low_pc, high_pc
	.byte 5, 0x34, 0		# variable
	.byte 0x03, 0x08, 0x49, 0x13, 0x02, 0x18, 0, 0			# name, type, location
	.byte 0

	.macro unsigned label, name, bytes, bits
\label:	.ifb \bits
	.byte 2
	.else
	.byte 3
	.endif
	.asciz "\name"
	.byte 7, \bytes			# DW_ATE_unsigned
	.ifnb \bits
	.byte \bits
	.endif
	.endm

	.macro variable name, type, shift=0
	.byte 5
	.asciz "\name"
	.long .Llong - .Lunit
	.uleb128 2f - 1f
1:	.byte 0x77, 0, 0x06, 0xa8	# breg7 0, deref, convert
	.uleb128 \type - .Lunit
	.if \shift
	.irp operation, 0x24, 0x25	# shl, and then shr, by a constant of the same type
	.byte 0x08, \shift, 0xa8
	.uleb128 \type - .Lunit
	.byte \operation
	.endr
	.endif
	.byte 0xa8			# convert
	.uleb128 .Llong - .Lunit
	.byte 0x9f			# stack_value
2:
	.endm

	.section .debug_info
.Lunit:	.long .Lend - .Lunit - 4
	.short 5			# version
	.byte 1, 8			# DW_UT_compile, address size
	.long 0				# abbreviations
	.byte 1
	.asciz "widths.s"
	.byte 0x0c			# C99
	.quad main, _start
	unsigned .Llong, "unsigned long", 8
	unsigned .Lbits, DW_ATE_unsigned_1, 1, 1
	unsigned .Lbytes, DW_ATE_unsigned_1, 1
	unsigned .Lzero, DW_ATE_unsigned_1, 0
	unsigned .Lwide, DW_ATE_unsigned_160, 20
	.byte 4
	.asciz "main"
	.quad main, _start
	variable by_bits, .Lbits
	variable by_bytes, .Lbytes
	variable by_nothing, .Lzero
	variable wide, .Lwide, 128
	.byte 0, 0
.Lend:
