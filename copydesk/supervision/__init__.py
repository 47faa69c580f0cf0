"""Private. The parts that the supervisor's loop works with."""
