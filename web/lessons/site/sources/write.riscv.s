positive:
	.cfi_startproc
	addi sp, sp, -16
	sd ra, 8(sp)
	call measure
	bltz a0, 1f
	ld ra, 8(sp)
	addi sp, sp, 16
	ret
1:	call complain
	ld ra, 8(sp)
	addi sp, sp, 16
	ret
	.cfi_endproc
