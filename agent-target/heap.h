// Keeps the agent's resident memory at what it uses. Its threads come and go, and each heap that
// the C library gave them would keep freed memory for good.
#pragma once

// Comes before any thread starts.
void heap_share(void);
// Hands freed memory back to the system.
void heap_trim(void);
