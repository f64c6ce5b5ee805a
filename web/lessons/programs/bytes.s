# ratio has two saved registers, and code that lies after its ret.
	.include "common.inc"

	function ratio
	push rbx
	.cfi_def_cfa_offset 16
	.cfi_offset rbx, -16
	push r12
	.cfi_def_cfa_offset 24
	.cfi_offset r12, -24
	mov rbx, rdi
	mov r12, rsi
	test r12, r12
	jz 2f
1:	mov rax, rbx
	cqo
	idiv r12
	.cfi_remember_state
	pop r12
	.cfi_def_cfa_offset 16
	pop rbx
	.cfi_def_cfa_offset 8
	ret
	.cfi_restore_state
2:	inc r12
	jmp 1b
	end ratio

	function main
	sub rsp, 8
	.cfi_def_cfa_offset 16
	mov ebx, 0xb
	mov r12d, 0xc
	mov edi, 6
	xor esi, esi
	call ratio
	add rsp, 8
	.cfi_def_cfa_offset 8
	ret
	end main

	start
