struct task_struct { int pid; } __attribute__((preserve_access_index));
int probe(struct task_struct *task) { return task->pid; }
