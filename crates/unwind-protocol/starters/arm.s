@ A directive describes the instruction
@ before it. Change one, and watch.

	.syntax unified
	.arm
	.cfi_sections .debug_frame
	.text
	.type	sum_two, %function
sum_two:
	.cfi_startproc
	push	{r4, fp, lr}
	.cfi_def_cfa_offset 12
	.cfi_offset r4, -12
	.cfi_offset fp, -8
	.cfi_offset lr, -4
	add	fp, sp, #8
	.cfi_def_cfa fp, 4
	sub	sp, sp, #4
	mov	r4, r1
	bl	read_one
	add	r0, r0, r4
	sub	sp, fp, #8
	.cfi_def_cfa sp, 12
	pop	{r4, fp, pc}
	.cfi_endproc
	.size	sum_two, . - sum_two

	.type	main, %function
main:
	.cfi_startproc
	push	{r3, lr}
	.cfi_adjust_cfa_offset 8
	.cfi_rel_offset lr, 4
	bl	sum_two
	pop	{r3, pc}
	.cfi_endproc
	.size	main, . - main
