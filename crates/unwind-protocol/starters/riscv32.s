# A directive describes the instruction
# before it. Change one, and watch.

	.option rvc
	.text
	.type	sum_two, @function
sum_two:
	.cfi_startproc
	addi	sp, sp, -16
	.cfi_def_cfa_offset 16
	sw	ra, 12(sp)
	.cfi_offset ra, -4
	sw	s1, 8(sp)
	.cfi_offset s1, -8
	mv	s1, a1
	call	read_one
	add	a0, a0, s1
	lw	s1, 8(sp)
	.cfi_restore s1
	lw	ra, 12(sp)
	.cfi_restore ra
	addi	sp, sp, 16
	.cfi_def_cfa_offset 0
	ret
	.cfi_endproc
	.size	sum_two, . - sum_two

	.type	main, @function
main:
	.cfi_startproc
	addi	sp, sp, -16
	.cfi_adjust_cfa_offset 16
	sw	ra, 12(sp)
	.cfi_rel_offset ra, 12
	call	sum_two
	lw	ra, 12(sp)
	.cfi_restore ra
	addi	sp, sp, 16
	.cfi_adjust_cfa_offset -16
	ret
	.cfi_endproc
	.size	main, . - main
