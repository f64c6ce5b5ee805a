# A directive describes the instruction
# before it. Change one, and watch.

	.text
	.type	sum_two, @function
sum_two:
	.cfi_startproc
	stmg	%r13, %r15, 104(%r15)
	.cfi_offset %r13, -56
	.cfi_offset %r14, -48
	.cfi_offset %r15, -40
	aghi	%r15, -160
	.cfi_def_cfa_offset 320
	lgr	%r13, %r3
	brasl	%r14, read_one
	agr	%r2, %r13
	lmg	%r13, %r15, 264(%r15)
	.cfi_def_cfa_offset 160
	.cfi_restore %r13, %r14, %r15
	br	%r14
	.cfi_endproc
	.size	sum_two, . - sum_two

	.type	main, @function
main:
	.cfi_startproc
	stmg	%r14, %r15, 112(%r15)
	.cfi_offset %r14, -48
	.cfi_offset %r15, -40
	aghi	%r15, -160
	.cfi_adjust_cfa_offset 160
	brasl	%r14, sum_two
	lmg	%r14, %r15, 272(%r15)
	.cfi_adjust_cfa_offset -160
	.cfi_restore %r14, %r15
	br	%r14
	.cfi_endproc
	.size	main, . - main
