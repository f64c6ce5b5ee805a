# What the x86-64 programs share. Each starts at _start, which calls main.
	.intel_syntax noprefix

	.macro function name
	.globl \name
	.type \name, @function
\name:
	.cfi_startproc
	.endm

	.macro end name
	.cfi_endproc
	.size \name, . - \name
	.endm

	.macro start
	function _start
	.cfi_undefined rip
	xor ebp, ebp
	call main
	mov eax, 60			# exit(0)
	xor edi, edi
	syscall
	end _start
	.endm

	.text
