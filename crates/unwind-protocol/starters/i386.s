# A directive describes the instruction
# before it. Change one, and watch.

	.text
	.type	sum_two, @function
sum_two:
	.cfi_startproc
	push	%ebp
	.cfi_def_cfa_offset 8
	.cfi_offset %ebp, -8
	mov	%esp, %ebp
	.cfi_def_cfa_register %ebp
	push	%ebx
	.cfi_offset %ebx, -12
	sub	$4, %esp
	mov	12(%ebp), %ebx
	call	read_one
	add	%ebx, %eax
	mov	-4(%ebp), %ebx
	.cfi_restore %ebx
	leave
	.cfi_def_cfa %esp, 4
	.cfi_restore %ebp
	ret
	.cfi_endproc
	.size	sum_two, . - sum_two

	.type	main, @function
main:
	.cfi_startproc
	sub	$12, %esp
	.cfi_adjust_cfa_offset 12
	call	sum_two
	add	$12, %esp
	.cfi_adjust_cfa_offset -12
	ret
	.cfi_endproc
	.size	main, . - main
