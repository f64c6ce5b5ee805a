# checksum has a bug in its directives: a push that has none.
# With SECOND=1 that is mended, and instead the directive for rbp names rbx's slot.
	.include "common.inc"

	function fold
	lea eax, [rdi + rsi]
	ret
	end fold

	function checksum
	push rbx
	.cfi_adjust_cfa_offset 8
	.cfi_offset rbx, -16
	push rbp
	.cfi_adjust_cfa_offset 8
	.cfi_offset rbp, -24 + 8 * SECOND
	mov ebx, edi
	mov ebp, esi
	xor edi, ebp
	push rdx
	.if SECOND
	.cfi_adjust_cfa_offset 8
	.endif
	call fold
	pop rdx
	.if SECOND
	.cfi_adjust_cfa_offset -8
	.endif
	add eax, edx
	pop rbp
	.cfi_adjust_cfa_offset -8
	.cfi_restore rbp
	pop rbx
	.cfi_adjust_cfa_offset -8
	.cfi_restore rbx
	ret
	end checksum

	function send
	push rbx
	.cfi_adjust_cfa_offset 8
	.cfi_offset rbx, -16
	mov ebx, 0x5dc
	mov edi, ebx
	call checksum
	pop rbx
	.cfi_adjust_cfa_offset -8
	.cfi_restore rbx
	ret
	end send

	function main
	push rbx
	.cfi_adjust_cfa_offset 8
	.cfi_offset rbx, -16
	mov ebx, 0x11
	call send
	pop rbx
	.cfi_adjust_cfa_offset -8
	.cfi_restore rbx
	ret
	end main

	start
