# A directive describes the instruction
# before it. Change one, and watch.

	.abiversion 2
	.text
	.type	sum_two, @function
sum_two:
	.cfi_startproc
	mflr	0
	.cfi_register lr, r0
	std	0, 16(1)
	.cfi_offset lr, 16
	std	31, -8(1)
	.cfi_offset r31, -8
	stdu	1, -48(1)
	.cfi_def_cfa_offset 48
	mr	31, 4
	bl	read_one
	nop
	add	3, 3, 31
	addi	1, 1, 48
	.cfi_def_cfa_offset 0
	ld	0, 16(1)
	ld	31, -8(1)
	.cfi_restore r31
	mtlr	0
	.cfi_restore lr
	blr
	.cfi_endproc
	.size	sum_two, . - sum_two

	.type	main, @function
main:
	.cfi_startproc
	mflr	0
	std	0, 16(1)
	.cfi_offset lr, 16
	stdu	1, -32(1)
	.cfi_adjust_cfa_offset 32
	bl	sum_two
	addi	1, 1, 32
	.cfi_adjust_cfa_offset -32
	ld	0, 16(1)
	mtlr	0
	.cfi_restore lr
	blr
	.cfi_endproc
	.size	main, . - main
